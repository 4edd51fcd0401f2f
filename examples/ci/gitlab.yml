# Add to .gitlab-ci.yml.
failuremap:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # the gate reads the merge base
    TARGET: $CI_MERGE_REQUEST_TARGET_BRANCH_NAME
  before_script:
    - pip install --requirement requirements-test.txt
  script:
    - git fetch origin "+refs/heads/$TARGET:refs/remotes/origin/$TARGET"
    - >-
      pytest --failuremap cases/ --failuremap-gate="origin/$TARGET"
      --failuremap-report=failuremap.html --junitxml=junit.xml
  artifacts:
    when: always
    expose_as: failuremap
    paths: [failuremap.html]
    reports:
      junit: junit.xml
