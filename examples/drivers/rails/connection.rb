# frozen_string_literal: true

# What Rails does when it starts.
require "active_record"
require_relative "objectid"

ActiveRecord::Base.establish_connection(adapter: "postgresql")
