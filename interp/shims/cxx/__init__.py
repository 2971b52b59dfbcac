"""The C++ runtime. What needs the machine is in Python, and the rest is C++ for libstdc++."""
