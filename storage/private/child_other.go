//go:build !unix

package private

import "syscall"

func childAttributes() *syscall.SysProcAttr { return nil }
