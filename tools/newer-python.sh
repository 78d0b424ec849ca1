#!/bin/sh
# Prints the path of a Python 3.12 or later, from PATH or from pyenv. Prints nothing if there is none.
for python in python3 python3.12 python3.13 "$(pyenv root 2>/dev/null)"/versions/3.1[2-9]*/bin/python3; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; then
        command -v "$python"
        break
    fi
done
