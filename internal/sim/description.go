package sim

import "fmt"

// SetDescription edits a pull request's description, as a person does on its page.
func (s *Server) SetDescription(id int, text string) error {
	if utf16Len(text) > maxDescription {
		return fmt.Errorf("simulator: edit pull request %d: the description is over %d characters", id, maxDescription)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p, f := s.findPull(id)
	if f == nil {
		p.Description = text
	}
	return f.asError()
}
