import os

# The commands' last resort would turn a fault into a line that a careless test accepts.
os.environ["RULESTAND_TRACEBACK"] = "1"
