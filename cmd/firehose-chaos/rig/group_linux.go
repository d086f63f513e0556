package rig

import "syscall"

// groupAttributes give a process a group of its own, and end it even if the suite is killed.
func groupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
