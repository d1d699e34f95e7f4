# frozen_string_literal: true

# In a Rails application, this is config/initializers/objectid.rb.
require "active_record/connection_adapters/postgresql_adapter"

# An id is a string. A BSON::ObjectId is taken too, and a blank form field is nil.
class ObjectIdType < ActiveModel::Type::Value
  def type = :objectid

  # The plain SQL edition compares ids as text, so any other spelling would match the wrong rows.
  def serialize(id)
    return if id.nil?
    return cast(id) if id.to_s.match?(/\A\h{24}\z/)

    raise ArgumentError, "#{id.inspect} is not an ObjectId of 24 hex digits"
  end

  private

  def cast_value(id) = id.to_s.downcase.presence
end

# Without this, schema.rb leaves out every table that has an objectid column.
module ObjectIdAdapter
  def native_database_types = super.merge(objectid: { name: "objectid" })

  private

  def initialize_type_map(map = type_map)
    map.register_type("objectid", ObjectIdType.new)
    super
  end
end

# For NOT IN, the plain SQL edition would check every id again for each row.
module ObjectIdVisitor
  private

  def visit_Arel_Nodes_HomogeneousIn(node, sql) # rubocop:disable Naming/MethodName
    return super if node.equality? || !node.attribute.type_caster.is_a?(ObjectIdType)

    super(node.invert, sql << "NOT (") << ")"
  end
end

Arel::Visitors::PostgreSQL.prepend(ObjectIdVisitor)
ActiveRecord::ConnectionAdapters::PostgreSQLAdapter.prepend(ObjectIdAdapter)
ActiveRecord::ConnectionAdapters::PostgreSQL::TableDefinition.class_eval do
  def objectid(name, **options) = column(name, :objectid, **options)
end
