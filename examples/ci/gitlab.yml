# For .gitlab-ci.yml. The image holds cordon, and step.yml as /etc/cordon-step.yml.
variables:
  CONFINED: cordon run --profile /etc/cordon-step.yml

test:
  before_script:
    # The runner's remote holds the job's token.
    - git remote set-url origin "$CI_PROJECT_URL.git"
    - cordon doctor
  script:
    - $CONFINED --net registry.npmjs.org --report install.json -- npm ci
    - $CONFINED --report test.json -- npm test
  artifacts:
    when: always
    paths: [install.json, test.json]
