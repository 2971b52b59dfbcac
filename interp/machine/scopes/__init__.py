"""The attributes that bind a call for as long as it runs. Each is a `Scope` that watches it."""
