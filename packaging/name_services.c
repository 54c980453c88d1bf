/* Linked into the static binary alone.
 *
 * A static glibc still reads /etc/nsswitch.conf, and loads the machine's own modules for entries such as
 * "myhostname" or "sss". Those were built for another glibc, and can crash the program. So it is held to
 * the two services that are built in. */

#include <nss.h>

__attribute__((constructor)) static void use_built_in_services(void) {
    __nss_configure_lookup("hosts", "files dns");
    __nss_configure_lookup("passwd", "files");
}
