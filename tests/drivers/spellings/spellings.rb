# frozen_string_literal: true

require "bson"
require_relative "connection"

class Post < ActiveRecord::Base; end
class Comment < ActiveRecord::Base; end

QUERIES = {
  "=" => ->(ids) { Post.where(id: ids[0]).ids },
  "<>" => ->(ids) { Post.where.not(id: ids[0]).ids },
  "<" => ->(ids) { Post.where(id: ...ids[0]).ids },
  "IN" => ->(ids) { Post.where(id: ids).ids },
  "NOT IN" => ->(ids) { Post.where.not(id: ids).ids },
  "reference" => ->(ids) { Comment.where(post_id: ids[0]).pluck(:post_id) },
  "upsert" => ->(ids) { Post.upsert({ id: ids[0], title: "new" }).rows.flatten }
}.freeze

File.foreach("cases.tsv") do |line|
  spelling, *ids, operator, _sql = line.split("\t")
  ids.map! { |id| BSON::ObjectId(id) } if spelling == "object"
  puts "Rails: #{QUERIES.fetch(operator).call(ids).sort.join(' ')}"
rescue StandardError
  puts "Rails: error"
end
