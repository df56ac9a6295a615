package edit

import "fmt"

// RequestError is a fault of the request or its change: the checks stay red, the time is up, the change holds a
// secret. Another request would not meet it.
type RequestError struct{ error }

func (e RequestError) Unwrap() error { return e.error }

func refusef(format string, args ...any) error { return RequestError{fmt.Errorf(format, args...)} }

// SetupError means that the Copilot CLI cannot be found or signed in. Every request would meet it.
type SetupError struct{ error }

func (e SetupError) Unwrap() error { return e.error }
