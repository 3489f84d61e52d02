package embedded

import (
	"context"
	"slices"

	"github.com/baton/baton/messages"
)

// Chains implements persistence.Reader.
func (s *Store) Chains(ctx context.Context) (names []messages.NodeName, err error) {
	err = s.read(ctx, func(v *view) {
		for name, n := range v.nodes() {
			if n.number > 0 {
				names = append(names, name)
			}
		}
	})
	slices.Sort(names)
	return names, err
}
