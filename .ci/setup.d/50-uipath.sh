# UiPath's OpenAPI files are not ours to ship. Where they lie beside the checkout,
# the fake tenant validates every request against them.
if [ -d ../shared/contracts ]; then
  FLAKEWARDEN_TEST_UIPATH_CONTRACTS="$(cd ../shared/contracts && pwd)"
  export FLAKEWARDEN_TEST_UIPATH_CONTRACTS
fi
