"""The wall task on the laptop.

Good driving has five measures, since each of their users can know something else:

| Where                             | Used by                 | Knows                           |
| world/score.py, `fitness`         | CMA-ES, imitation       | the truth, over a whole run     |
| world/score.py, `collect_reward`  | Gymnasium               | the truth, at each step         |
| ppo_signals.py                    | PPO                     | the truth, and what lies ahead  |
| paper/reward.py                   | the paper's learner     | the readings, as in the paper   |
| controller/tasks/wall/learning.py | `run --learn`           | the readings and the commands   |
"""
