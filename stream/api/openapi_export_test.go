package api

import "github.com/labstack/echo/v4"

// Routes lists what a server answers.
func Routes() []*echo.Route { return new(Server).routes().(*echo.Echo).Routes() }
