"""What runs inside an isolated process. Standard library only, and few imports."""
