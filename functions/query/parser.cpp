// The grammar of QUERY. Conditions and values share one ladder of precedence, so nothing is ever parsed twice, and
// the actions can push straight onto a stack.
#include <boost/spirit/home/x3.hpp>
#include <charconv>
#include <map>
#include <tuple>

#include "engine/syntax/address.h"
#include "engine/value/ascii.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/typed_dates.h"
#include "engine/value/unicode.h"
#include "functions/query/syntax.h"

namespace sheaf::query {
namespace {

namespace x3 = boost::spirit::x3;

constexpr int kDeepestNesting = 100;
constexpr int kGreatestHeight = 1000;

constexpr std::string_view kReservedWords[] = {"and",   "asc",   "by",     "desc",     "format",  "group",
                                               "label", "limit", "not",    "offset",   "options", "or",
                                               "order", "pivot", "select", "skipping", "where"};

// Of Col1 and so on, or of a range's letters. Negative for any other name.
int column_index(std::string_view name, std::optional<int> left) {
  if (name.starts_with("Col")) {
    const char* end = name.data() + name.size();
    int number = 0;
    return std::from_chars(name.data() + 3, end, number).ptr == end && number > 0 ? number - 1 : -1;
  }
  const bool in_capitals = std::all_of(name.begin(), name.end(), [](char c) { return c >= 'A' && c <= 'Z'; });
  return left && in_capitals ? parse_column(name).value_or(-1) - *left : -1;
}

std::optional<double> number_of(std::string_view text) {
  double number = 0;
  const bool read = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
  return read ? std::optional(number) : std::nullopt;
}

// The literal's spelling is the same in every locale.
std::optional<double> temporal_of(DataType type, std::string_view text) {
  const std::optional<Value> read = parse_date_or_time(text, Conventions());
  const FormatKind kind = read ? read->format().kind() : FormatKind::text;
  const bool year_first = text.find('-') == 4 && std::count(text.begin(), text.end(), '-') == 2;
  return kind == default_format(type).kind() && year_first == has_date(type) ? std::optional(read->number())
                                                                             : std::nullopt;
}

class Builder {
 public:
  Builder(std::string_view text, std::optional<int> left) : text_(text), left_(left) {}

  size_t offset(const char* place) const { return size_t(place - text_.data()); }
  bool fail(const char* place, std::string cause) {
    query.fail(offset(place), std::move(cause));
    return false;
  }

  // Starts an expression whose operands are whatever is pushed before it is closed.
  bool open(const char* place) {
    open_.push_back({stack_.size(), offset(place)});
    return true;
  }
  bool close(Op op) {
    const Start start = open_.back();
    open_.pop_back();
    const size_t count = stack_.size() - start.height;
    return (count == 1 && op >= Op::all) || apply(op, count, start.offset);
  }
  bool apply(Op op, size_t count) { return apply(op, count, stack_[stack_.size() - count].offset); }

  bool enter(const char* place) { return ++depth_ <= kDeepestNesting || fail(place, "the query is nested too deeply"); }
  bool leave() { return --depth_ >= 0; }

  bool open_call(std::string_view name) {
    const auto* known = std::begin(kFunctionNames);
    const auto* end = known + (int(Op::add) - int(Op::sum));
    const auto* found = std::find(known, end, to_lower(name));
    if (found == end) return fail(name.data(), "there is no function " + std::string(name));
    calls_.push_back(Op(int(Op::sum) + (found - known)));
    return open(name.data());
  }
  bool close_call() {
    const Op op = calls_.back();
    calls_.pop_back();
    const size_t wanted = op == Op::now ? 0 : op == Op::date_diff ? 2 : 1;
    if (stack_.size() - open_.back().height == wanted) return close(op);
    constexpr const char* kCounts[] = {" takes no arguments", " takes one argument", " takes two arguments"};
    query.fail(open_.back().offset, std::string(name_of(op)) + kCounts[wanted]);
    return false;
  }

  bool column(std::string_view name) {
    return push({.op = Op::column, .text = std::string(name), .column = column_index(name, left_)},
                offset(name.data()));
  }
  bool bare_column(std::string_view name) {
    return std::count(std::begin(kReservedWords), std::end(kReservedWords), to_lower(name)) == 0 && column(name);
  }
  bool literal(DataType type, std::string_view text, double number = 0) {
    if (!push({.text = std::string(text), .type = type, .number = number}, offset(text.data()))) return false;
    if (type != DataType::boolean)
      query.parameters.push_back({offset(text.data()), text.size(), stack_.back().expression});
    return true;
  }
  bool number(std::string_view text) {
    const std::optional<double> number = number_of(text);
    return number ? literal(DataType::number, text, *number) : fail(text.data(), "the number is out of range");
  }
  bool temporal(DataType type, std::string_view text) {
    if (const std::optional<double> serial = temporal_of(type, text)) return literal(type, text, *serial);
    const char* shape = !has_time(type) ? "yyyy-mm-dd" : has_date(type) ? "yyyy-mm-dd hh:mm:ss" : "hh:mm:ss";
    return fail(text.data(), std::string("expected a valid ") + shape);
  }

  // Moves the finished expression into a clause.
  bool add_to(std::vector<Item> Query::*clause) {
    last_item = &(query.*clause).emplace_back(stack_.back());
    stack_.pop_back();
    return true;
  }

  Query query;
  Item* last_item = nullptr;

 private:
  struct Start {
    size_t height;
    size_t offset;
  };

  bool apply(Op op, size_t count, size_t offset) {
    Expression expression{.op = op, .has_aggregate = is_aggregate(op)};
    for (const Item& item : std::span(stack_).last(count)) {
      const Expression& operand = query[item];
      if (is_condition(operand.op) != (op >= Op::negation)) {
        query.fail(item.offset, op >= Op::negation ? "expected a condition" : "expected a value, not a condition");
      } else if (is_aggregate(op) && operand.op != Op::column) {
        query.fail(item.offset, std::string(name_of(op)) + " takes a column, and nothing else");
      }
      expression.operands.push_back(item.expression);
      expression.has_aggregate |= operand.has_aggregate;
      expression.height = std::max(expression.height, operand.height + 1);
    }
    if (expression.height > kGreatestHeight) query.fail(offset, "the expression is too long");
    stack_.resize(stack_.size() - count);
    return push(std::move(expression), offset);
  }

  bool push(Expression expression, size_t offset) {
    expression.offset = offset;
    // B and Col2 may be one column.
    const std::string text = expression.column < 0 ? expression.text : "Col" + std::to_string(expression.column + 1);
    const auto [entry, is_new] =
        known_.try_emplace({expression.op, expression.type, text, expression.operands}, int(query.expressions.size()));
    if (is_new) query.expressions.push_back(std::move(expression));
    stack_.push_back({entry->second, offset});
    return !query.fault;
  }

  std::string_view text_;
  std::optional<int> left_;
  std::vector<Item> stack_;
  std::vector<Start> open_;
  std::vector<Op> calls_;
  std::map<std::tuple<Op, DataType, std::string, std::vector<int>>, int> known_;
  int depth_ = 0;
};

// Runs `action` on the builder and the text that `parser` matched. After a fault nothing matches any more.
template <class Parser, class Action>
constexpr auto on(Parser parser, Action action) {
  return x3::omit[x3::raw[parser][([action](auto& context) {
    Builder& builder = x3::get<Builder>(context);
    const auto& matched = x3::_attr(context);
    x3::_pass(context) = !builder.query.fault && action(builder, std::string_view(matched.begin(), matched.end()));
  })]];
}

constexpr auto fault(const char* cause) {
  return on(x3::eps, [cause](Builder& builder, std::string_view here) { return builder.fail(here.data(), cause); });
}
constexpr auto apply(Op op, size_t count) {
  return on(x3::eps, [=](Builder& builder, std::string_view) { return builder.apply(op, count); });
}
constexpr auto close(Op op) {
  return on(x3::eps, [op](Builder& builder, std::string_view) { return builder.close(op); });
}
constexpr auto kOpen = on(x3::eps, [](Builder& builder, std::string_view here) { return builder.open(here.data()); });
constexpr auto kEnter = on(x3::eps, [](Builder& builder, std::string_view here) { return builder.enter(here.data()); });
constexpr auto kLeave = on(x3::eps, [](Builder& builder, std::string_view) { return builder.leave(); });

// Spirit's own character classes assert on bytes beyond ASCII.
constexpr auto kSpace = x3::lit(' ') | '\t' | '\n' | '\r' | "\u00a0";
constexpr auto kDigit = x3::char_('0', '9');
constexpr auto kLetter = x3::char_('a', 'z') | x3::char_('A', 'Z') | x3::char_('_');
constexpr auto kWord = x3::lexeme[kLetter >> *(kLetter | kDigit)];
constexpr auto kNumber = x3::lexeme[-x3::lit('-') >> ((+kDigit >> -('.' >> *kDigit)) | ('.' >> +kDigit)) >>
                                    -((x3::lit('e') | 'E') >> -(x3::lit('+') | '-') >> +kDigit)];

// A word in any case.
struct Keyword : x3::parser<Keyword> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  constexpr explicit Keyword(std::string_view word) : word(word) {}

  template <class Context, class RuleContext, class Attribute>
  bool parse(const char*& first, const char* last, const Context& context, RuleContext&, Attribute&) const {
    x3::skip_over(first, last, context);
    const char* end = first;
    if (first == last || (*first | 0x20) != word[0]) return false;
    if (!x3::parse(end, last, kWord) || !equal_ignoring_case({first, end}, word)) return false;
    first = end;
    return true;
  }

  std::string_view word;
};

constexpr auto required(const char* word, const char* cause) { return Keyword(word) | fault(cause); }

template <class Action>
constexpr auto between(char quote, Action action) {
  return x3::lexeme[&x3::lit(quote) >> (&(quote >> *~x3::char_(quote) >> quote) | fault("the quote is not closed")) >>
                    quote >> on(*~x3::char_(quote), action) >> quote];
}
template <class Action>
constexpr auto quoted(Action action) {
  return between('\'', action) | between('"', action);
}

constexpr auto temporal(const char* word, DataType type) {
  return Keyword(word) >>
         (quoted([type](Builder& builder, std::string_view text) { return builder.temporal(type, text); }) |
          fault("expected a date or time in quotes"));
}
constexpr auto boolean(const char* word, double number) {
  return on(Keyword(word), [number](Builder& builder, std::string_view text) {
    return builder.literal(DataType::boolean, text, number);
  });
}

constexpr x3::rule<class ExpressionRule> expression = "expression";
constexpr x3::rule<class NegationRule> negation = "negation";
constexpr x3::rule<class SumRule> sum = "sum";
constexpr x3::rule<class ProductRule> product = "product";
constexpr x3::rule<class AtomRule> atom = "atom";

constexpr auto kClosingBracket = ')' | fault("expected )");
constexpr auto kCall = &(kWord >> '(') >>
                       on(kWord, [](Builder& builder, std::string_view name) { return builder.open_call(name); }) >>
                       '(' >> (')' | (expression % ',' >> kClosingBracket)) >>
                       on(x3::eps, [](Builder& builder, std::string_view) { return builder.close_call(); });

constexpr auto atom_def =
    ('(' >> expression >> kClosingBracket) |
    on(kNumber, [](Builder& builder, std::string_view text) { return builder.number(text); }) |
    quoted([](Builder& builder, std::string_view text) { return builder.literal(DataType::text, text); }) |
    between('`', [](Builder& builder, std::string_view name) { return builder.column(name); }) | boolean("true", 1) |
    boolean("false", 0) | temporal("date", DataType::date) | temporal("datetime", DataType::date_time) |
    temporal("timestamp", DataType::date_time) | temporal("timeofday", DataType::time_of_day) | kCall |
    on(kWord, [](Builder& builder, std::string_view name) { return builder.bare_column(name); }) |
    fault("expected a column or a value");

constexpr auto product_def = atom >> *(('*' >> atom >> apply(Op::multiply, 2)) | ('/' >> atom >> apply(Op::divide, 2)) |
                                       ('%' >> atom >> apply(Op::modulo, 2)));
constexpr auto sum_def = product >>
                         *(('+' >> product >> apply(Op::add, 2)) | ('-' >> product >> apply(Op::subtract, 2)));

template <class Sign>
constexpr auto comparison(Sign sign, Op op) {
  return sign >> sum >> apply(op, 2);
}
constexpr auto kWith = required("with", "expected `with`");
constexpr auto kNullTest = required("null", "expected `null`") >> apply(Op::is_null, 1);
constexpr auto kTest = comparison(x3::lit("<="), Op::at_most) | comparison(x3::lit(">="), Op::at_least) |
                       comparison(x3::lit("<>") | "!=", Op::unequal) | comparison(x3::lit('<'), Op::less) |
                       comparison(x3::lit('>'), Op::greater) | comparison(x3::lit('='), Op::equal) |
                       comparison(Keyword("contains"), Op::contains) |
                       comparison(Keyword("starts") >> kWith, Op::starts_with) |
                       comparison(Keyword("ends") >> kWith, Op::ends_with) |
                       comparison(Keyword("matches"), Op::matches) | comparison(Keyword("like"), Op::like) |
                       (Keyword("is") >> ((Keyword("not") >> kNullTest >> apply(Op::negation, 1)) | kNullTest));

constexpr auto negation_def = kEnter >>
                              ((Keyword("not") >> negation >> apply(Op::negation, 1)) | (sum >> -kTest)) >> kLeave;
constexpr auto expression_def = kOpen >> (kOpen >> negation % Keyword("and") >> close(Op::all)) % Keyword("or") >>
                                close(Op::any);

BOOST_SPIRIT_DEFINE(expression, negation, sum, product, atom)

constexpr auto item(std::vector<Item> Query::*clause) {
  return expression >> on(x3::eps, [clause](Builder& builder, std::string_view) { return builder.add_to(clause); });
}

constexpr auto counted(const char* word, size_t Query::*count) {
  const auto store = [count](Builder& builder, std::string_view digits) {
    builder.query.*count = SIZE_MAX;  // stays if the number is larger still
    std::from_chars(digits.data(), digits.data() + digits.size(), builder.query.*count);
    return true;
  };
  return Keyword(word) >> (on(x3::lexeme[+kDigit], store) | fault("expected a whole number"));
}

constexpr auto annotations(const char* word, std::vector<Item> Query::*clause) {
  const auto store = [](Builder& builder, std::string_view text) {
    builder.last_item->text = text;
    return true;
  };
  return Keyword(word) >> (item(clause) >> (quoted(store) | fault("expected text in quotes"))) % ',';
}

constexpr auto kBy = required("by", "expected `by`");
constexpr auto kDirection = Keyword("asc") | on(Keyword("desc"), [](Builder& builder, std::string_view) {
                              return builder.last_item->descending = true;
                            });
constexpr auto kOption = Keyword("no_values") | on(Keyword("no_format"), [](Builder& builder, std::string_view) {
                           return builder.query.no_format = true;
                         });

constexpr auto kQuery =
    -(Keyword("select") >> ('*' | item(&Query::select) % ',')) >> -(Keyword("where") >> item(&Query::where)) >>
    -(Keyword("group") >> kBy >> item(&Query::group_by) % ',') >> -(Keyword("pivot") >> item(&Query::pivot) % ',') >>
    -(Keyword("order") >> kBy >> (item(&Query::order_by) >> -kDirection) % ',') >>
    -counted("skipping", &Query::skipping) >> -counted("limit", &Query::limit) >> -counted("offset", &Query::offset) >>
    -annotations("label", &Query::labels) >> -annotations("format", &Query::formats) >>
    -(Keyword("options") >> (+kOption | fault("expected no_format or no_values"))) >>
    (x3::eoi | fault("expected the next clause, in the order select, where, group by, pivot, order by, skipping, "
                     "limit, offset, label, format, options"));

// The other clauses tell their items apart by what they say, so their literals must stay.
void keep_parameters_of_where(Query& query) {
  std::vector<bool> is_fixed(query.expressions.size());
  for (const auto* clause :
       {&query.select, &query.group_by, &query.pivot, &query.order_by, &query.labels, &query.formats}) {
    for (const Item& item : *clause) is_fixed[item.expression] = true;
  }
  for (size_t index = is_fixed.size(); index-- > 0;) {
    for (const int operand : query.expressions[index].operands)
      is_fixed[operand] = is_fixed[operand] || is_fixed[index];
  }
  std::erase_if(query.parameters, [&](const Literal& literal) { return is_fixed[literal.expression]; });
}

// The literal that starts `rest`, where the original has one of that type after the character `before`.
std::optional<std::string_view> literal_at(std::string_view rest, DataType type, char before) {
  if (type != DataType::number) return rest.substr(0, rest.find(before));
  const char* end = rest.data();
  const bool may_join = is_ascii_letter(before) || is_ascii_digit(before) || before == '.';
  if (may_join || !x3::parse(end, end + rest.size(), kNumber)) return std::nullopt;
  return std::string_view(rest.data(), end);
}

}  // namespace

bool refill(Query& query, std::string_view original, std::string_view text) {
  size_t done = 0;  // of the original
  int newest = -1;  // an expression that is met again has a number below this
  for (const Literal& parameter : query.parameters) {
    const std::string_view between = original.substr(done, parameter.offset - done);
    if (!text.starts_with(between)) return false;
    text.remove_prefix(between.size());
    done = parameter.offset + parameter.size;
    Expression& expression = query.expressions[parameter.expression];
    const std::optional<std::string_view> literal = literal_at(text, expression.type, original[parameter.offset - 1]);
    if (!literal || (parameter.expression <= newest && *literal != expression.text)) return false;
    newest = std::max(newest, parameter.expression);
    text.remove_prefix(literal->size());
    if (*literal == expression.text) continue;
    const std::optional<double> number = expression.type == DataType::text     ? 0
                                         : expression.type == DataType::number ? number_of(*literal)
                                                                               : temporal_of(expression.type, *literal);
    if (!number) return false;
    expression.text = *literal;
    expression.number = *number;
  }
  return text == original.substr(done);
}

Query parse(std::string_view text, std::optional<int> left) {
  Builder builder(text, left);
  const char* first = text.data();
  x3::phrase_parse(first, text.data() + text.size(), x3::with<Builder>(builder)[kQuery], kSpace);
  if (!builder.query.fault) check_clauses(builder.query);
  builder.query.fault ? builder.query.parameters.clear() : keep_parameters_of_where(builder.query);
  return std::move(builder.query);
}

}  // namespace sheaf::query
