# Lets cordon make user namespaces where AppArmor restricts them, as on Ubuntu 24.04.
# It restricts nothing itself.
abi <abi/4.0>,
include <tunables/global>

profile @NAME@ "@BINARY@" flags=(unconfined) {
  userns,

  include if exists <local/@NAME@>
}
