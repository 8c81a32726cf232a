"""The web console, as a fleet's staff use it. The files share one worker, one browser and two stacks."""
