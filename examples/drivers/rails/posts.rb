# frozen_string_literal: true

require "bson"
require_relative "connection"

class Post < ActiveRecord::Base
  has_many :comments
end

class Comment < ActiveRecord::Base
  belongs_to :post
end

def report(label, *ids) = puts([label, *ids].join(" "))

post = BSON::ObjectId("507f1f77bcf86cd799439011")
pair = [BSON::ObjectId("650000000000000000000e12"), BSON::ObjectId("ffffffff0000000000000000")]

report "generated:", Post.create!(title: "default").id
Post.create!(id: post, title: "value", readers: pair)
Post.insert_all!(pair.map { |id| { id:, title: "bulk" } })
Comment.create!(post_id: post)

found = Post.find(post)
report "by id:", found.id, *found.readers
report "by list:", *Post.where(id: pair).order(:id).ids
report "by reader:", *Post.where("readers @> ARRAY[?]::objectid[]", pair.first.to_s).ids
report "joined:", *Post.joins(:comments).ids
