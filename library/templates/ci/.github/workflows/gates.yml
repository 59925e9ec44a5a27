# GitHub takes a pull_request_target workflow from the default branch, so a pull request cannot change this one.
# Its files are never checked out here. They reach only Belay's sandbox, which has no token and no network.
name: Gates
on: pull_request_target
permissions:
  contents: read
jobs:
  gates:
    runs-on: ubuntu-24.04
    timeout-minutes: 70
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.base_ref }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - name: Install Belay and its sandbox
        env:
          BELAY_PACKAGE: ${{ vars.BELAY_PACKAGE }}
        run: |
          npm install --global "${BELAY_PACKAGE:?Set this repository variable to the path or URL of a tarball of Belay.}"
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Fetch the pull request
        env:
          COMMIT: ${{ github.event.pull_request.head.sha }}
          GH_TOKEN: ${{ github.token }}
        run: git -c credential.helper='!gh auth git-credential' fetch --no-recurse-submodules origin "$COMMIT"
      - name: Check it
        env:
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          tree=$(git merge-tree --write-tree HEAD "$COMMIT") || { echo "The pull request has conflicts."; exit 1; }
          belay run gates.yaml --input tree="$tree"
          belay receipt last >> "$GITHUB_STEP_SUMMARY"
