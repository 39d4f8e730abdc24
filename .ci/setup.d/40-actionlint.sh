# actionlint checks the workflows in docs/recipes, and has shellcheck check their scripts.
apt_install shellcheck
go_tool actionlint 1.7.12 github.com/rhysd/actionlint/cmd/actionlint
