expect_pass:
  - PG-001
waivers:
  - id: PG-001
    reason: "The change to PG-001 is meant."
    before: sha256:41e7db251ec9bb9725fd82524df1adedde0dc9784d20587d65f95bb9f7ddd11b
    after: sha256:42265cfc010d2379ed3a56f6d7fdb1a6513b62ef5d3015c5183b3b0fbb5bda85
  - id: CL-001
    reason: "The change to CL-001 is meant."
    before: sha256:b4590de06359d3b56620039481ee32969ae507b8ea241017871804dc3db176db
    after: sha256:15b040866bf446c9ae4a7c45e9d5081a935726db5f2fdc21c69d5c68535ba416
  - id: retry-backoff
    reason: "The change to retry-backoff is meant."
    before: sha256:5d64a48d8efdf06aeb8a580ae950f67630c64857a8433f4c2f84d1c4573fcf4d
    after: sha256:a309183bb59f27db2154db7c097dc5946875fe595cbdc18e687a313f70a51faa
  - id: counter
    reason: "The change to counter is meant."
    before: sha256:82c44d58966961fce89627a3a64ae3dc3946c8543e8b7a3d307b697bbbb510b1
    after: sha256:d88b55cff50c2f60ee405633d1e02c4035b7c54a2213f0f4b6e6b74eff214bda
  - id: clock-time
    reason: "The change to clock-time is meant."
    before: sha256:868121c9385a06b7699dd41024ef6b92353aa5d8c8c750a76f909fc39c74e890
    after: sha256:3db6a360ad8c05562f62fdba2dcc95298bd0665310b3bfe8410f22b4886b1d28
  - id: GONE-001
    reason: "The change to GONE-001 is meant."
    before: sha256:8bbf5bcc8f8c18fe556c654861a9e898403c46cedad9a431746d63cbc2e095c8
    after: absent
