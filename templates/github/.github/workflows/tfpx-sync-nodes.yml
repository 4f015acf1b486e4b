# Proposes the edit that follows guests which have moved, in one pull request, and withdraws that when they are back.
# It writes neither to state nor to the cluster.
# After the merge, run `tfpx sync-nodes` before the next apply, to bring state along.
# With TFPX_COMMAND set to sync below, it proposes changed disks and settings too, and `tfpx sync` brings state along.
#
# To fill in, under Settings:
#   variable TFPX_PACKAGE      what npm installs tfpx from: git+https://HOST/PATH.git#TAG, or a tarball's URL
#   variable TFPX_ENDPOINT     the nodes' addresses, separated by commas
#   variable TFPX_FINGERPRINT  their certificates' fingerprints, if no public authority signed them; see `tfpx doctor`
#   secret   TFPX_API_TOKEN    USER@REALM!NAME=SECRET, with the role PVEAuditor
#   Actions > General          "Allow GitHub Actions to create and approve pull requests"
# Add what `plan` needs to read your state: the backend's credentials, TF_VAR_* and TF_CLI_ARGS_plan=-var-file=FILE.
name: tfpx sync-nodes

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: tfpx-sync-nodes

env:
  TFPX_ROOT: "."
  # For Terraform, write terraform here and use hashicorp/setup-terraform below, with terraform_wrapper: false.
  TFPX_BINARY: tofu
  # sync-nodes, sync, or such as: sync --only node,memory,cores
  TFPX_COMMAND: sync-nodes
  BRANCH: tfpx/sync-nodes

jobs:
  sync-nodes:
    # A runner that can reach the cluster, and that has git and gh.
    runs-on: self-hosted
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: opentofu/setup-opentofu@v1
        with:
          tofu_wrapper: false

      - name: Install tfpx
        env:
          TFPX_PACKAGE: ${{ vars.TFPX_PACKAGE }}
        run: npm install --global --install-links --allow-git=root "${TFPX_PACKAGE:?Set the variable TFPX_PACKAGE}"

      - name: Follow moved guests
        env:
          TFPX_ENDPOINT: ${{ vars.TFPX_ENDPOINT }}
          TFPX_FINGERPRINT: ${{ vars.TFPX_FINGERPRINT }}
          TFPX_API_TOKEN: ${{ secrets.TFPX_API_TOKEN }}
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd "$TFPX_ROOT" && "$TFPX_BINARY" init -input=false)
          # Status 2 means that a guest needs a person. The others' edits are still proposed.
          status=0
          report=$(tfpx $TFPX_COMMAND --chdir "$TFPX_ROOT" --config-only --wait 180 --json) || status=$?
          # Any other failure says nothing about the guests, so the request stays as it is.
          [ "$status" = 0 ] || [ "$status" = 2 ] || exit "$status"
          # Just what tfpx wrote, which may include a new file such as tfpx_pins.tf.
          files=$(printf %s "$report" | node -p 'JSON.parse(fs.readFileSync(0)).files?.join("\n") ?? ""')

          job="$GITHUB_REF_NAME $TFPX_ROOT"
          proposed=$(git ls-remote origin "refs/heads/$BRANCH")
          if [ -n "$proposed" ]; then
            git fetch --quiet origin "refs/heads/$BRANCH"
            owner=$(git log -1 --format=%B FETCH_HEAD | sed -n 's/^Tfpx-Job: //p')
            if [ "${owner:-$job}" != "$job" ]; then
              echo "$BRANCH belongs to the job for '$owner', not '$job'. Give this job a BRANCH of its own, or delete that branch." >&2
              exit 1
            fi
          fi
          # A fork may have a branch of the same name.
          request=$(gh pr list --head "$BRANCH" --base "$GITHUB_REF_NAME" --json number,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].number // empty')

          if [ -z "$files" ]; then
            [ -z "$request" ] || gh pr close "$request" --comment "Withdrawn: tfpx no longer proposes this edit. Merged now, it could replace a guest."
            [ -z "$proposed" ] || git push origin ":refs/heads/$BRANCH"
            exit "$status"
          fi

          title="Adopt changes from the cluster"
          [ "$TFPX_COMMAND" != sync-nodes ] || title="Follow guests that moved"
          advice="Merge this only while the guests are as it says. Then run tfpx $TFPX_COMMAND before the next apply, to bring state along."
          printf %s "$files" | git --literal-pathspecs add --pathspec-from-file=-
          git -c user.name=tfpx -c user.email=tfpx@invalid commit --message "$title" \
            --message "$advice" --message "Tfpx-Job: $job"
          if [ -z "$proposed" ] || ! git diff --quiet FETCH_HEAD HEAD; then
            git push --force origin "HEAD:refs/heads/$BRANCH"
          fi
          [ -n "$request" ] || gh pr create --head "$BRANCH" --base "$GITHUB_REF_NAME" --title "$title" --body "$advice"
          exit "$status"
