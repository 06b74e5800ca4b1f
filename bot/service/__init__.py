"""The long-running process: a scheduler that finds due jobs, and the runners that it hands them to."""
