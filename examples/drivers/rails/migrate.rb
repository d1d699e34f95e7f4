# frozen_string_literal: true

require_relative "connection"

# The example's tables.
class CreateBlog < ActiveRecord::Migration[6.1]
  def change
    enable_extension "objectid"
    create_table :posts, id: :objectid, default: -> { "objectid_generate()" } do |t|
      t.text :title, null: false
      t.objectid :readers, array: true, null: false, default: []
    end
    create_table :comments, id: :objectid, default: -> { "objectid_generate()" } do |t|
      t.references :post, type: :objectid, null: false, foreign_key: true
    end
  end
end

CreateBlog.migrate(:up)
