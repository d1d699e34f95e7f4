# frozen_string_literal: true

# In a Rails application, this is config/initializers/objectid.rb.
require "active_record/connection_adapters/postgresql_adapter"

# An id is a string. A BSON::ObjectId is taken too, and a blank form field is nil.
class ObjectIdType < ActiveModel::Type::Value
  def type = :objectid
  def serialize(id) = cast(id)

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

ActiveRecord::ConnectionAdapters::PostgreSQLAdapter.prepend(ObjectIdAdapter)
ActiveRecord::ConnectionAdapters::PostgreSQL::TableDefinition.class_eval do
  def objectid(name, **options) = column(name, :objectid, **options)
end
