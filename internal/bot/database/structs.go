package database

import "context"

// Structs returns all the rows of a query. For each, fields gives the places that take its columns.
func Structs[T any](ctx context.Context, c Conn, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := c.on.QueryContext(ctx, c.dialect.Replace(query), args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}
