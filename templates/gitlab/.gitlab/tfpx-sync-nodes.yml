# Proposes the edit that follows guests which have moved, in one merge request, and withdraws that when they are back.
# It writes neither to state nor to the cluster.
# After the merge, run `tfpx sync-nodes` before the next apply, to bring state along.
# With TFPX_COMMAND set to sync below, it proposes changed disks and settings too, and `tfpx sync` brings state along.
#
# In .gitlab-ci.yml:
#   include:
#     - local: .gitlab/tfpx-sync-nodes.yml
# Add a pipeline schedule, and these variables under Settings > CI/CD:
#   TFPX_PACKAGE      what npm installs tfpx from: git+https://HOST/PATH.git#TAG, or a tarball's URL
#   TFPX_ENDPOINT     the nodes' addresses, separated by commas
#   TFPX_FINGERPRINT  their certificates' fingerprints, if no public authority signed them; see `tfpx doctor`
#   TFPX_API_TOKEN    USER@REALM!NAME=SECRET, with the role PVEAuditor
#   TFPX_PUSH_TOKEN   an access token with the role Developer and the scope write_repository
# Add what `plan` needs to read your state: the backend's credentials, TF_VAR_* and TF_CLI_ARGS_plan=-var-file=FILE.
# The runner must be able to reach the cluster.
tfpx-sync-nodes:
  # The default stage. Name one of your own if you list stages without it.
  stage: test
  needs: []
  image: node:22-alpine
  resource_group: tfpx-sync-nodes
  timeout: 20m
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  variables:
    TFPX_ROOT: "."
    # For Terraform or Terragrunt, name it here and install it below.
    TFPX_BINARY: tofu
    # sync-nodes, sync, or such as: sync --only node,memory,cores
    TFPX_COMMAND: sync-nodes
    BRANCH: tfpx/sync-nodes
  before_script:
    - apk add --no-cache git opentofu
    - npm install --global --install-links --allow-git=root "${TFPX_PACKAGE:?Set the variable TFPX_PACKAGE}"
  script:
    - |
      (cd "$TFPX_ROOT" && "$TFPX_BINARY" init -input=false)
      # Status 2 means that a guest needs a person. The others' edits are still proposed.
      status=0
      report=$(tfpx $TFPX_COMMAND --chdir "$TFPX_ROOT" --config-only --wait 180 --json) || status=$?
      # Any other failure says nothing about the guests, so the request stays as it is.
      [ "$status" = 0 ] || [ "$status" = 2 ] || exit "$status"
      # Just what tfpx wrote, which may include a new file such as tfpx_pins.tf.
      files=$(printf %s "$report" | node -p 'JSON.parse(fs.readFileSync(0)).files?.join("\n") ?? ""')

      job="$CI_COMMIT_BRANCH $TFPX_ROOT"
      proposed=$(git ls-remote origin "refs/heads/$BRANCH")
      if [ -n "$proposed" ]; then
        git fetch --quiet origin "refs/heads/$BRANCH"
        owner=$(git log -1 --format=%B FETCH_HEAD | sed -n 's/^Tfpx-Job: //p')
        if [ "${owner:-$job}" != "$job" ]; then
          echo "$BRANCH belongs to the job for '$owner', not '$job'. Give this job a BRANCH of its own, or delete that branch." >&2
          exit 1
        fi
      fi
      # The token goes through a helper, which keeps it out of the URL and the log.
      push() {
        git -c credential.helper= -c credential.helper='!f() { echo username=tfpx; echo "password=$TFPX_PUSH_TOKEN"; }; f' \
          push "$CI_PROJECT_URL.git" "$@"
      }

      if [ -z "$files" ]; then
        # GitLab closes a merge request whose branch is deleted, so the token needs no access to the API.
        [ -z "$proposed" ] || push ":refs/heads/$BRANCH"
        exit "$status"
      fi

      title="Adopt changes from the cluster"
      [ "$TFPX_COMMAND" != sync-nodes ] || title="Follow guests that moved"
      advice="Merge this only while the guests are as it says. Then run tfpx $TFPX_COMMAND before the next apply, to bring state along."
      printf %s "$files" | git --literal-pathspecs add --pathspec-from-file=-
      git -c user.name=tfpx -c user.email=tfpx@invalid commit --message "$title" \
        --message "$advice" --message "Tfpx-Job: $job"
      if [ -z "$proposed" ] || ! git diff --quiet FETCH_HEAD HEAD; then
        push --force -o merge_request.create -o merge_request.target="$CI_COMMIT_BRANCH" \
          -o merge_request.remove_source_branch "HEAD:refs/heads/$BRANCH"
      fi
      exit "$status"
