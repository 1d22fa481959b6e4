"""The link to an ArduSub autopilot, over MAVLink."""
