name: PR Test Runner
description: Runs the test plan of a pull request with bash and Chromium, and ticks only what it proved.
branding:
  icon: check-square
  color: green

# The command holds the defaults, so that an input left empty means the same as one left out.
inputs:
  mode:
    description: >-
      `plan`, `scenario`, `list`, `report`, `change` or `propose`. Default: `plan`, or what the input `scenario` or
      `change` implies.
  pr-number:
    description: "The pull request, as a number or URL. Default: the event's."
  github-token:
    description: Reads the pull request, ticks boxes, comments and pushes fixes. The code under test never gets it.
    default: ${{ github.token }}
  working-directory:
    description: "The project's folder. Default: the workspace."
  repo:
    description: "`owner/name`. Default: the workflow's repository."
  config:
    description: "The config file. Default: `.github/pr-test-runner.yml`, if it exists."
  out:
    description: >-
      The folder for results and evidence. Default: `pr-test-results`, or `.wicked-testing/evidence` for scenarios.
  fix:
    description: "`push` a verified fix, `suggest` it in the report, or `off`. Default: `push`."
  recheck:
    description: "Which ticked items to run too: `none`, the runner's `own`, or `all`. Default: `none`."
  pictures:
    description: >-
      Pictures of pages go in the `report`. `comment` also shows them in the comment, by storing them in the repository
      where all its readers see them. `failures` takes none of items that pass. Default: `report`.
  compare-base:
    description: "`true` also runs decided items on the merge base, and says whether they behave the same there."
  dry-run:
    description: "`true` writes nothing to GitHub and commits nothing."
  allow-closed:
    description: "`true` runs a closed or merged pull request, without fixes."
  fail-on:
    description: >-
      What fails the job: `fail`, `unproven` (skips other than manual ones too) or `never`. Default: `fail`.
  base-url:
    description: Tests an app that already runs at this URL, such as a preview deployment.
  timeout:
    description: "Seconds for the whole run. Default: 900."
  trusted-authors:
    description: Logins, such as a bot's, whose plans run although they lack write permission.
  approve:
    description: The digest that a refusal printed. It lets one plan run at one commit.
  model:
    description: "`anthropic:NAME`, `openai:NAME`, or `openai-chat:NAME` for any compatible server."
  model-api-key:
    description: The model's key. Without a model, rules alone read the items.
  model-base-url:
    description: The address of the model's server, where it is not the provider's own.
  max-model-tokens:
    description: The most tokens that one run may spend.
  cache-dir:
    description: A folder in the workspace where checks that a model planned are kept for later runs.
  scenario:
    description: Scenario files to run, one to a line. With `mode` `list`, the files and folders to search.
  change:
    description: The name of the OpenSpec change whose tests are run.
  results:
    description: With `mode` `report`, the folders that hold other jobs' results, one to a line.
  expect:
    description: With `mode` `report`, the `matrix` output of the list job. A leg that delivered nothing then fails.

outputs:
  result:
    description: The overall result of the run.
  passed:
    description: How many items passed.
  fixed:
    description: How many items passed after a fix.
  failed:
    description: How many items failed.
  skipped:
    description: How many items were skipped.
  comment-url:
    description: The address of the comment, if one was written.
  results-dir:
    description: The folder that holds results and evidence, relative to the workspace.
  matrix:
    description: With `mode` `list`, a matrix whose legs each have a `name` and a `file`.
  count:
    description: With `mode` `list`, how many scenario files were found. Actions refuses an empty matrix.

runs:
  using: docker
  image: Dockerfile
