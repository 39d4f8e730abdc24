# flakewarden's settings. All are optional; docs/configuration.md in its repository lists them.
# On a branch they are read from the base branch, so a change here counts once it is merged.
main_branch: [[scalar .MainBranch]]

# Suites whose failures no quarantine may excuse:
# never_quarantine: ["*/payments*"]

# Make a new flake red, though it passes on retry:
# fail_on_flake: new
