#include "engine/run/typed/streams.h"

#include "engine/run/typed/blocks.h"

namespace sheaf::typed {
namespace {

// Writes elements in the form that a stream asks for.
class Writer {
 public:
  Writer(uint64_t tag, void* room)
      : tag_(tag), numbers_(static_cast<double*>(room)), values_(static_cast<Value*>(room)) {}

  bool takes_numbers_of(Format format) const { return tag_ == Value(0.0, format).tag(); }

  void repeat(const Value& value, int count) {
    if (tag_ != 0) {
      numbers_ = std::fill_n(numbers_, count, value.tag() == tag_ ? value.number() : NAN);
      return;
    }
    for (int i = 0; i < count; ++i) new (values_++) Value(value.borrow());
  }

  void write(const Sequence& sequence, int first, int count) {
    if (takes_numbers_of(sequence.format))
      return write_sequence(sequence, first, count, std::exchange(numbers_, numbers_ + count));
    for (int i = 0; i < count; ++i) repeat({sequence.at(first + i), sequence.format}, 1);
  }

  void write(const Table& table, int64_t first, int count) {
    for (int done = 0; done < count;) {
      const CellBlock cells = table.block(first + done);
      const int more = std::min(cells.count, count - done);
      if (cells.numbers && takes_numbers_of(cells.format)) {
        numbers_ = std::copy_n(cells.numbers, more, numbers_);
      } else if (cells.values && tag_ == 0) {
        for (const Value& value : std::span(cells.values, more)) {
          if (value.is_text()) __builtin_prefetch(&value.shared_text());
          new (values_++) Value(value.borrow());
        }
      } else {
        for (int i = 0; i < more; ++i) repeat(cells.borrow(i), 1);
      }
      done += more;
    }
  }

 private:
  uint64_t tag_;
  double* numbers_;
  Value* values_;
};

const void* fetch_from(const Table& table, uint64_t tag, int64_t first, int count, bool may_cells_change, void* room) {
  Writer writer(tag, room);
  if (!table.is_range() || !may_cells_change) {
    const CellBlock cells = table.block(first);
    if (cells.numbers && cells.count >= count && writer.takes_numbers_of(cells.format)) return cells.numbers;
  }
  writer.write(table, first, count);
  return room;
}

// A row or a column of inputs that stretches over the loop, one row of steps at a time.
void stretch(const Input& input, const Table& table, int width, int64_t first, int count, Writer writer) {
  int row = int(first / width);
  for (int column = int(first % width); count > 0; ++row, column = 0) {
    const int more = std::min(count, width - column);
    const int start = input.row_for(row) * input.size.columns + input.column_for(column);
    if (input.size.columns == 1) {
      writer.repeat(input.sequence ? Value(input.sequence->at(start), input.sequence->format) : table.borrow(start, 0),
                    more);
    } else if (input.sequence) {
      writer.write(*input.sequence, start, more);
    } else {
      writer.write(table, start, more);
    }
    count -= more;
  }
}

}  // namespace

std::optional<Range> cells_of(const Stream& stream, const Loop& loop, int64_t first, int count) {
  const auto covered = [&](int64_t step) {
    return stream.reference.reference.resolve(stream.reference.sheet,
                                              {loop.first_cell.row + int(step), loop.first_cell.column}, {});
  };
  const std::optional<Range> top = covered(first);
  if (!top || top->columns() != stream.width || !covered(first + count - 1)) return std::nullopt;
  return Range::of(top->at(stream.row, stream.column), {count, 1});
}

const void* fetch(const Stream& stream, const Loop& loop, int64_t first, int count, const CellSource& cells,
                  bool may_cells_change, void* room) {
  if (stream.source == Stream::Source::row_number) {
    Writer(stream.tag, room).write(Sequence{.start = loop.first_cell.row + 1.0}, int(first), count);
    return room;
  }
  if (stream.source == Stream::Source::cell) {
    const std::optional<Range> range = cells_of(stream, loop, first, count);
    if (!range || !cells.is_finished(*range)) return nullptr;
    return fetch_from({*range, cells}, stream.tag, 0, count, may_cells_change, room);
  }
  const Input& input = loop.inputs[stream.input];
  const Table table(input.source, cells);
  if (input.kind != Input::Kind::elements && !input.sequence) {
    const Table line = input.kind == Input::Kind::rows ? table.column(stream.column) : table.row(stream.row);
    return fetch_from(line, stream.tag, first, count, may_cells_change, room);
  }
  if (input.size != loop.size) {
    stretch(input, table, loop.size.columns, first, count, {stream.tag, room});
  } else if (input.sequence) {
    Writer(stream.tag, room).write(*input.sequence, int(first), count);
  } else if (table.is_single_value()) {
    Writer(stream.tag, room).repeat(input.source, count);
  } else {
    return fetch_from(table, stream.tag, first, count, may_cells_change, room);
  }
  return room;
}

}  // namespace sheaf::typed
