debian postgresql pgbouncer openssl bindfs openssh-server openssh-client faketime
# An sshd run by root wants this folder, which its service would have made.
[ "$(id -u)" != 0 ] || mkdir -p /run/sshd
