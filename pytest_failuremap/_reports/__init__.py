"""Reports. They name no kind, and only `report` and `merge` decide anything: the rest format."""
