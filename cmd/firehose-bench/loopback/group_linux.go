package loopback

import "syscall"

// groupAttributes give a process a group of its own, and end it even if its parent is killed.
// SIGTERM lets nginx take its worker along.
func groupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM, Setpgid: true}
}
