expect_pass:
  - CL-001
  - PG-001
