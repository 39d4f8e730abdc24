# Gradle and cargo nextest, from conda-forge. Gradle uses the JDK and the JUnit that are there for Maven.
command -v cargo >/dev/null || apt_install cargo
for runner in gradle=9.3.1 cargo-nextest=0.9.132; do
  runner_home="$TOOLS/${runner/=/-}"
  if [ ! -x "$runner_home/bin/${runner%=*}" ]; then
    micromamba create --yes --quiet --no-deps --prefix "$runner_home" --channel conda-forge "$runner"
  fi
  ln -sf "$runner_home/bin/${runner%=*}" "$TOOLS/bin/"
done
