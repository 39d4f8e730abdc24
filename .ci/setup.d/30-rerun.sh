# What the reruns are tested with: pytest, Maven, libfaketime and an SSH server.
apt_install faketime openssh-server openssh-client
command -v mvn >/dev/null || apt_install maven default-jdk-headless
mkdir -p /run/sshd

pytest_packages="pytest==9.2.0 pytest-cov==7.1.0 pytest-rerunfailures==16.7 pytest-xdist==3.9.0 pytest-split==0.11.0"
shuffle_packages="pytest-randomly==5.1.0 pytest-random-order==1.2.0"
if [ "$(cat "$TOOLS/pytest/installed" 2>/dev/null)" != "$pytest_packages $shuffle_packages" ]; then
  python3 -m venv "$TOOLS/pytest"
  # shellcheck disable=SC2086
  "$TOOLS/pytest/bin/pip" install --quiet --disable-pip-version-check $pytest_packages
  # pytest-randomly shuffles wherever it is found, so only the tests that want it put this folder on the path.
  # shellcheck disable=SC2086
  "$TOOLS/pytest/bin/pip" install --quiet --disable-pip-version-check --no-deps --upgrade \
    --target "$TOOLS/pytest/shuffle" $shuffle_packages
  echo "$pytest_packages $shuffle_packages" >"$TOOLS/pytest/installed"
fi
export FLAKEWARDEN_TEST_PYTHON="$TOOLS/pytest/bin/python"

# The tests run Maven offline, so one passing test fetches all that they need.
export FLAKEWARDEN_TEST_MAVEN_REPOSITORY="$TOOLS/maven"
if ! cmp -s eval/lab/testdata/pom.xml "$TOOLS/maven/installed.xml"; then
  mkdir -p "$SCRATCH/maven/src/test/java"
  cp eval/lab/testdata/pom.xml "$SCRATCH/maven/"
  echo 'class FetchTest { @org.junit.jupiter.api.Test void passes() {} }' >"$SCRATCH/maven/src/test/java/FetchTest.java"
  mvn --batch-mode --quiet -f "$SCRATCH/maven" -Dmaven.repo.local="$TOOLS/maven" \
    test failsafe:integration-test -Dit.test=FetchTest
  cp eval/lab/testdata/pom.xml "$TOOLS/maven/installed.xml"
fi
if ! cmp -s rerun/testdata/junit4.xml "$TOOLS/maven/junit4.xml"; then
  mkdir -p "$SCRATCH/junit4/src/test/java"
  cp rerun/testdata/junit4.xml "$SCRATCH/junit4/pom.xml"
  echo 'public class FetchTest { @org.junit.Test public void passes() {} }' >"$SCRATCH/junit4/src/test/java/FetchTest.java"
  mvn --batch-mode --quiet -f "$SCRATCH/junit4" -Dmaven.repo.local="$TOOLS/maven" test
  cp rerun/testdata/junit4.xml "$TOOLS/maven/junit4.xml"
fi
