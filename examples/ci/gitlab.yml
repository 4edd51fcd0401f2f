# Add to .gitlab-ci.yml.
failuremap:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0" # the gate reads the merge base
  before_script:
    - pip install --requirement requirements-test.txt
  script:
    # Not origin's target branch: in a fork's pipeline, origin is the fork.
    - >-
      pytest --failuremap cases/
      --failuremap-gate="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
      --failuremap-report=failuremap.html --junitxml=junit.xml
  artifacts:
    when: always
    expose_as: failuremap
    paths: [failuremap.html]
    reports:
      junit: junit.xml
