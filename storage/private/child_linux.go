package private

import "syscall"

// childAttributes keep Ctrl-C from reaching the server before its owner has
// drained, and end it if its owner is killed. Every write is synced, so that loses nothing.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
