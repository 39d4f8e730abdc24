# CatBoost, for the test of the training command. Its plotting dependencies are left out.
if ! cmp -s eval/trainscan/requirements.txt "$TOOLS/catboost/installed.txt"; then
  python3 -m venv --clear "$TOOLS/catboost"
  "$TOOLS/catboost/bin/pip" install --quiet --no-compile --no-deps -r eval/trainscan/requirements.txt
  cp eval/trainscan/requirements.txt "$TOOLS/catboost/installed.txt"
fi
export FLAKEWARDEN_TEST_CATBOOST_PYTHON="$TOOLS/catboost/bin/python"
