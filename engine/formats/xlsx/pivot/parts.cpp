#include "engine/formats/xlsx/pivot/parts.h"

#include "engine/formats/xlsx/book.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
constexpr int kValuesField = -2;  // stands among the fields of an axis for the names of several values
constexpr size_t kMaxItems = 10'000'000;

bool is_off(const Attributes& attributes, string_view name) {
  return attributes[name] == "0" || attributes[name] == "false";
}

template <class Item>
Item& append(std::vector<Item>& list, Item item, size_t limit = kMaxListed) {
  check_count(list.size(), limit, "entries in one list of a pivot table");
  return list.emplace_back(std::move(item));
}

void read_grouping(CacheField& field, const Attributes& attributes) {
  field.group_by = attributes.find("groupBy").value_or("range");
  if (is_off(attributes, "autoStart") || attributes.find("startNum")) field.start = to_number(attributes["startNum"]);
  if (is_off(attributes, "autoEnd")) field.end = to_number(attributes["endNum"]);
  field.interval = to_number(attributes["groupInterval"]).value_or(1);
}

class DefinitionReader {
 public:
  PivotDefinition read(ZipReader& archive, const std::string& part) {
    read_xml(
        archive, part, [this](string_view name, const Attributes& attributes) { open(name, attributes); },
        [this](string_view name, string_view) { list_ = name == list_ ? "" : list_; });
    return std::move(table_);
  }

 private:
  void refuse(string_view cause) {
    if (table_.unsupported.empty()) table_.unsupported = cause;
  }

  void open(string_view name, const Attributes& attributes) {
    for (const string_view list :
         {"pivotFields", "rowFields", "colFields", "pageFields", "dataFields", "filters", "extLst"})
      if (name == list && list_.empty()) list_ = list;
    if (name == "pivotTableDefinition" && list_.empty()) {
      table_.has_total_row = !is_off(attributes, "rowGrandTotals");
      table_.has_total_column = !is_off(attributes, "colGrandTotals");
    } else if (name == "location") {
      table_.location = attributes["ref"];
    } else if (list_ == "pivotFields") {
      open_in_field(name, attributes);
    } else if (name == "field" && (list_ == "rowFields" || list_ == "colFields")) {
      open_axis_field(attributes.integer("x"), list_ == "rowFields");
    } else if (name == "pageField") {
      open_page_field(append(table_.pages, attributes.integer("fld")), attributes.integer("item", -1));
    } else if (name == "dataField" && list_ == "dataFields") {
      append(table_.values,
             {decode_escapes(attributes["name"]), attributes.integer("fld"), std::string(attributes["subtotal"]),
              std::string(attributes["showDataAs"]), attributes.integer("numFmtId")});
    } else if (list_ == "filters") {
      open_in_filters(name, attributes);
    }
  }

  void open_in_field(string_view name, const Attributes& attributes) {
    if (name == "pivotField" && !attributes.find("fillDownLabels")) {
      const auto title = attributes.find("name");
      append(table_.fields, {.name = title ? std::optional(decode_escapes(*title)) : std::nullopt,
                             .is_descending = attributes["sortType"] == "descending",
                             .has_subtotals = !is_off(attributes, "defaultSubtotal")});
    }
    if (table_.fields.empty()) return;
    PivotField& field = table_.fields.back();
    if (name == "item" && attributes.find("x"))
      append(field.items, {attributes.integer("x"), attributes.is_on("h"), is_off(attributes, "sd")}, kMaxItems);
    if (name == "reference" && attributes["field"] != "4294967294")
      refuse("it orders keys by the values under one key of another field");
    if (name == "x") field.order_value = std::clamp(attributes.integer("v"), 0, int(kMaxListed));
  }

  void open_axis_field(int field, bool is_row) {
    if (field == kValuesField && is_row) refuse("its values stand one below another");
    if (field != kValuesField && !is_row && has_values_field_) refuse("its values stand above a column field");
    has_values_field_ = has_values_field_ || field == kValuesField;
    if (field != kValuesField) append(is_row ? table_.rows : table_.columns, field);
  }

  // A page field may choose one item.
  void open_page_field(int field, int chosen) {
    if (chosen < 0 || size_t(field) >= table_.fields.size()) return;
    std::vector<PivotField::Item>& items = table_.fields[field].items;
    for (size_t i = 0; i < items.size(); ++i) items[i].is_hidden = int(i) != chosen;
  }

  // A condition's operands are written twice, and either may be missing.
  void open_in_filters(string_view name, const Attributes& attributes) {
    if (name == "filter" && attributes.find("fld")) {
      Condition& condition = append(table_.conditions, {attributes.integer("fld"), std::string(attributes["type"])});
      for (const string_view operand : {"stringValue1", "stringValue2"})
        if (const auto text = attributes.find(operand)) condition.operands.push_back(decode_escapes(*text));
      has_operands_ = !condition.operands.empty();
    } else if ((name == "customFilter" || name == "filter") && !table_.conditions.empty() && !has_operands_) {
      append(table_.conditions.back().operands, decode_escapes(attributes["val"]));
    }
  }

  PivotDefinition table_;
  string_view list_;  // the one being read
  bool has_values_field_ = false;
  bool has_operands_ = false;
};

}  // namespace

PivotCache read_cache(ZipReader& archive, const std::string& part) {
  PivotCache cache;
  bool in_groups = false;
  read_xml(archive, part, [&](string_view name, const Attributes& attributes) {
    if (name == "worksheetSource" && !attributes.find(":id"))
      cache = {decode_escapes(attributes["sheet"]), std::string(attributes["ref"]), decode_escapes(attributes["name"])};
    if (name == "cacheField" && attributes.find("name"))
      append(cache.fields, {decode_escapes(attributes["name"]), decode_escapes(attributes["formula"])}, kMaxColumns);
    if (cache.fields.empty()) return;
    CacheField& field = cache.fields.back();
    if (name == "sharedItems" || name == "groupItems") in_groups = name == "groupItems";
    if (name == "fieldGroup") field.base = attributes.integer("base", -1);
    if (name == "rangePr") read_grouping(field, attributes);
    if (name == "x") append(field.group_of_item, attributes.integer("v"), kMaxItems);
    if (name.size() == 1 && string_view("sndbem").find(name[0]) != string_view::npos)
      append(in_groups ? field.groups : field.items, {name[0], decode_escapes(attributes["v"])}, kMaxItems);
  });
  return cache;
}

PivotDefinition read_definition(ZipReader& archive, const std::string& part) {
  return DefinitionReader().read(archive, part);
}

TableFilter read_table_filter(ZipReader& archive, const std::string& part) {
  TableFilter table;
  read_xml(archive, part, [&](string_view name, const Attributes& attributes) {
    if (name == "autoFilter") table.range = attributes["ref"];
    if (name == "filterColumn") append(table.columns, {std::clamp(attributes.integer("colId"), 0, kMaxColumns)});
    if (table.columns.empty()) return;
    ColumnFilter& column = table.columns.back();
    if (name == "filters" && attributes.is_on("blank")) append(column.shown, {});
    if (name == "filter") append(column.shown, decode_escapes(attributes["val"]));
    if (name == "customFilters") column.needs_all = attributes.is_on("and");
    if (name == "customFilter")
      append(column.conditions,
             {0, std::string(attributes.find("operator").value_or("equal")), {decode_escapes(attributes["val"])}});
  });
  return table;
}

}  // namespace sheaf::xlsx
