//go:build unix && !linux

package private

import "syscall"

// childAttributes keep Ctrl-C from reaching the server before its owner has drained.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
