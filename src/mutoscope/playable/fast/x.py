import os, json
_X = json.loads(os.environ.get("X", "{}"))
def X(name, default):
    return _X.get(name, default)
