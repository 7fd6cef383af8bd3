# shellcheck shell=bash

# start_nginx PORT [DIRECTIVE...]: serves the current directory with two workers, until the test ends. Sets $master
# and $workers.
start_nginx() {
    cat >nginx.conf <<END
daemon off;
user root;
worker_processes 2;
pid nginx.pid;
events { }
http {
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    server {
        listen 127.0.0.1:$1;
        root .;
        ${*:2}
    }
}
END
    /usr/sbin/nginx -p "$PWD" -c nginx.conf -e errors &
    master=$!
    trap 'kill $master' EXIT
    wait_for has_idle_workers
}

# Each worker waits for a connection.
has_idle_workers() {
    local worker
    workers=$(pgrep -P "$master") && (($(wc -w <<<"$workers") == 2)) || return
    for worker in $workers; do
        grep -qE 'ep_poll|epoll' "/proc/$worker/wchan" || return
    done
}
