"""An emulated ArduSub autopilot, and the scene around a simulated one."""
