package api

import "github.com/labstack/echo/v4"

func (s *Server) consoleRoutes(*echo.Echo) {}
