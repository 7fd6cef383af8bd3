# shellcheck shell=bash
# SSH servers on loopback, with keys and settings of their own, in the current directory.

# start_servers NAME...: makes each a host that `ssh` reaches, where $NAME is set to it. "down" refuses.
start_servers() {
    local name port=$((20000 + RANDOM % 10000))
    mkdir -p bin /run/sshd
    ssh-keygen -q -t ed25519 -N '' -f key
    printf '%s\n' '#!/bin/sh' "exec $(command -v ssh) -F '$PWD/ssh_config' \"\$@\"" >bin/ssh
    chmod +x bin/ssh
    for name; do
        until /usr/sbin/sshd -f /dev/null -h "$PWD/key" -o "ListenAddress 127.0.0.1:$((++port))" \
            -o "PidFile $PWD/$name.pid" -o "AuthorizedKeysFile $PWD/key.pub" -o 'StrictModes no' \
            -o "SetEnv NAME=$name PATH=$PATH" -E "$PWD/$name.log" &&
            wait_for grep -qE 'Server listening|Cannot bind' "$name.log" && grep -q 'Server listening' "$name.log"; do
            rm "$name.log"
        done
        printf '%s\n' "Host $name" "Port $port" >>ssh_config
    done
    cat >>ssh_config <<END
Host down
ProxyCommand false
Host *
HostName 127.0.0.1
HostKeyAlias tests
IdentityFile $PWD/key
IdentitiesOnly yes
IdentityAgent none
KexAlgorithms curve25519-sha256
UserKnownHostsFile $PWD/known_hosts
BatchMode yes
END
    echo "tests $(<key.pub)" >known_hosts
    PATH=$PWD/bin:$PATH
}

stop_servers() {
    cat ./*.pid | xargs -r kill
}
