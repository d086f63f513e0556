package rig

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"firehose/cmd/firehose-bench/loopback"
)

// nginxConfig sets where nginx keeps its files, and leaves buffering and all else about proxying as it comes.
const nginxConfig = `daemon off;
master_process off;
pid nginx.pid;
events {}
http {
  access_log off;
  client_body_temp_path body;
  proxy_temp_path proxy;
  fastcgi_temp_path fastcgi;
  uwsgi_temp_path uwsgi;
  scgi_temp_path scgi;
  upstream nodes { %s }
  server {
    listen %s;
    location / { proxy_pass http://nodes; }
  }
}
`

// Nginx starts a proxy in front of some nodes, and returns its address.
func (r *Rig) Nginx(ctx context.Context, nodes []*loopback.Node) (string, error) {
	dir, err := r.Home("nginx")
	if err != nil {
		return "", err
	}
	var upstreams strings.Builder
	for _, node := range nodes {
		// By default a node that refused once is shunned for 10 s, which outlasts the other two's restarts.
		fmt.Fprintf(&upstreams, "server %s max_fails=0; ", node.Address)
	}
	listen, file := loopback.FreeAddress().String(), filepath.Join(dir, "nginx.conf")
	if err := os.WriteFile(file, fmt.Appendf(nil, nginxConfig, &upstreams, listen), 0o600); err != nil {
		return "", err
	}
	return listen, r.Launch(ctx, &loopback.Process{
		Dir: dir, Program: "nginx", Args: []string{"-p", dir, "-c", file, "-e", "stderr"}, Ready: loopback.Answering("http://"+listen, nil),
	})
}
