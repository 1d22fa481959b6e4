"""The laptop's side: command line, simulators, trainers, emulators, export and reports."""
